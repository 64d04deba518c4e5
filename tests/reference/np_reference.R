# Writes np_fits.csv, np_criteria.csv, np_mixed.csv and np_version.txt from sample.csv and mixed.csv.
# Run in this folder: Rscript np_reference.R  (conda-forge has r-np)
suppressMessages(library(np))
options(np.messages = FALSE)
sample <- read.csv("sample.csv")
exact <- function(values) sprintf("%.17g", values)
fits <- NULL
criteria <- NULL

for (degree in 0:1) {
  regtype <- c("lc", "ll")[degree + 1]
  # Below about 0.5 some left-out local lines are shrunk, which np does not do.
  for (bw in c(c(0.1, 1.2)[degree + 1], 0.6, 3)) {
    fixed <- npregbw(y ~ x, data = sample, bws = bw, regtype = regtype, bandwidth.compute = FALSE)
    fits <- rbind(fits, data.frame(degree, bw, fitted = exact(fitted(npreg(fixed)))))
    left_out <- sapply(seq_len(nrow(sample)), function(j) {
      fitted(npreg(bws = bw, txdat = sample$x[-j], tydat = sample$y[-j], exdat = sample$x[j],
                   regtype = regtype))
    })
    cv <- exact(mean((sample$y - left_out)^2))
    criteria <- rbind(criteria, data.frame(degree, bw = exact(bw), cv, searched = FALSE))
  }
}
found <- npregbw(y ~ x, data = sample, regtype = "lc", bwmethod = "cv.ls")
criteria <- rbind(
  criteria, data.frame(degree = 0, bw = exact(found$bw), cv = exact(found$fval), searched = TRUE)
)

mixed <- transform(read.csv("mixed.csv"), group = factor(group), grade = ordered(grade))
several <- NULL
for (degree in 0:1) {
  for (case in list(
    list("walk + noise", c(0.8, 0.9), "liracine"),
    list("walk + group", c(0.5, 0.2), "liracine"),
    list("walk + group", c(0.5, 0.2), "aitchisonaitken"),
    list("walk + noise + group + grade", c(0.8, 1.1, 0.3, 0.4), "liracine")
  )) {
    fixed <- npregbw(as.formula(paste("y ~", case[[1]])), data = mixed, bws = case[[2]],
                     regtype = c("lc", "ll")[degree + 1], ukertype = case[[3]],
                     okertype = "liracine", bandwidth.compute = FALSE)
    several <- rbind(several, data.frame(
      degree, regressors = case[[1]], bw = paste(case[[2]], collapse = " "), unordered = case[[3]],
      fitted = exact(fitted(npreg(fixed)))
    ))
  }
}

write.csv(several, "np_mixed.csv", row.names = FALSE, quote = FALSE)
write.csv(fits, "np_fits.csv", row.names = FALSE, quote = FALSE)
write.csv(criteria, "np_criteria.csv", row.names = FALSE, quote = FALSE)
writeLines(c(R.version.string, paste("np", packageVersion("np"))), "np_version.txt")
