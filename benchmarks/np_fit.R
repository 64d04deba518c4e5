# Prints the seconds that one of R's estimators takes to choose its smoothness and fit, then its result.
# The arguments are the estimator's name, and a csv file whose first column is the response.
suppressMessages(library(np))
invisible(loadNamespace("mgcv"))
options(np.messages = FALSE)
data <- read.csv(commandArgs(TRUE)[2], header = FALSE)
y <- data[[1]]
jobs <- list(
  gam = function() fitted(mgcv::gam(V1 ~ s(V2, k = 20), data = data, method = "REML")),
  npreg = function() {
    found <- npregbw(xdat = data[-1], ydat = y, regtype = "lc", bwmethod = "cv.ls")
    fitted(npreg(found))
    found$bw
  },
  npqreg = function() {
    found <- npcdistbw(xdat = data[2], ydat = y)
    sapply(unique(data[[3]]), function(q) fitted(npqreg(found, txdat = data[2], tydat = y, tau = q)))
  },
  npplreg = function() {
    found <- npplregbw(xdat = data[2], ydat = y, zdat = data[3])
    fitted(npplreg(found, txdat = data[2], tydat = y, tzdat = data[3]))
  },
  npscoef = function() {
    found <- npscoefbw(xdat = data[2], ydat = y, zdat = data[3])
    fitted(npscoef(found, txdat = data[2], tydat = y, tzdat = data[3]))
  }
)
took <- system.time(result <- jobs[[commandArgs(TRUE)[1]]]())
cat(took[["elapsed"]], sprintf("%.17g", result))
