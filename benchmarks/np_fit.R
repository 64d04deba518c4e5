# Prints the seconds that np takes to choose bandwidths and fit, and then the bandwidths.
# The first column of the csv file that is named on the command line is the response.
suppressMessages(library(np))
options(np.messages = FALSE)
data <- read.csv(commandArgs(TRUE)[1], header = FALSE)
took <- system.time({
  found <- npregbw(xdat = data[-1], ydat = data[[1]], regtype = "lc", bwmethod = "cv.ls")
  fitted(npreg(found))
})
cat(took[["elapsed"]], sprintf("%.17g", found$bw))
