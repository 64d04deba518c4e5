# Writes np_terms.csv: np's partially linear and smooth-coefficient fits at fixed bandwidths.
# Run it in this folder. np_version.txt has the version.
suppressMessages(library(np))
options(np.messages = FALSE)
set.seed(7)
z <- cumsum(rnorm(100)) / 4
x <- rnorm(100) + z / 2
y <- sin(z) + cos(z) * x + rnorm(100) / 2
linear <- npplregbw(xdat = x, ydat = y, zdat = z, bws = matrix(0.4, 2, 1), regtype = "lc",
                    bandwidth.compute = FALSE)
plreg <- npplreg(linear, txdat = x, tydat = y, tzdat = z)
varying <- npscoefbw(xdat = x, ydat = y, zdat = z, bws = 0.4, bandwidth.compute = FALSE)
scoef <- npscoef(varying, txdat = x, tydat = y, tzdat = z, betas = TRUE, iterate = FALSE)
table <- data.frame(y, x, z, plreg = fitted(plreg), slope = unname(coef(plreg)),
                    scoef = fitted(scoef), coefficient = coef(scoef)[, 2])
write.csv(format(table, digits = 17, trim = TRUE), "np_terms.csv", row.names = FALSE, quote = FALSE)
