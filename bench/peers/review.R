# Rscript review.R DIRECTORY
# Times mirt's S-X2, infit and outfit, Q3 and person fit on the graded items that `itemwise simulate` wrote to DIRECTORY.
# Start-up, reading and the calibration are not counted.
directory <- commandArgs(trailingOnly = TRUE)[1]
items <- read.csv(file.path(directory, "items.csv"), colClasses = "character")
responses <- data.table::fread(file.path(directory, "responses.csv"), data.table = FALSE)[items$item]
suppressMessages(library(mirt))
fitted <- mirt(responses, 1, "graded", verbose = FALSE, TOL = 0.01)
seconds <- system.time({
  theta <- fscores(fitted)
  itemfit(fitted, c("S_X2", "infit"), Theta = theta)
  residuals(fitted, type = "Q3", Theta = theta, verbose = FALSE)
  personfit(fitted, Theta = theta)
})[["elapsed"]]
cat(sprintf('\n{"seconds": %.3f}\n', seconds))
