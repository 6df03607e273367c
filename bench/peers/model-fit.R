# Rscript model-fit.R DIRECTORY
# Times mirt's M2 on the right/wrong items that `itemwise simulate` wrote to DIRECTORY, without its null model.
# Start-up, reading and the calibration are not counted.
directory <- commandArgs(trailingOnly = TRUE)[1]
items <- read.csv(file.path(directory, "items.csv"), colClasses = "character")
responses <- data.table::fread(file.path(directory, "responses.csv"), data.table = FALSE)[items$item]
suppressMessages(library(mirt))
fitted <- mirt(responses, 1, "2PL", verbose = FALSE, TOL = 0.01)
seconds <- system.time(M2(fitted, calcNull = FALSE))[["elapsed"]]
cat(sprintf('\n{"seconds": %.3f}\n', seconds))
