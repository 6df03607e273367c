# Rscript cdm.R gdd|dina|gdina DIRECTORY
# Times CDM on the files that `itemwise simulate` wrote to DIRECTORY. Start-up and reading are not counted.
arguments <- commandArgs(trailingOnly = TRUE)
needs <- read.csv(file.path(arguments[2], "q-matrix.csv"))
responses <- data.table::fread(file.path(arguments[2], "responses.csv"), data.table = FALSE)[needs$item]
q <- as.matrix(needs[-1])
invisible(loadNamespace("CDM"))

log_likelihood <- NULL
seconds <- system.time(
  if (arguments[1] == "dina") {
    log_likelihood <- CDM::din(responses, q, progress = FALSE)$loglike
  } else if (arguments[1] == "gdina") {
    log_likelihood <- CDM::gdina(responses, q, progress = FALSE)$loglike
  } else {
    # Distances only, on made-up abilities and parameters: the cost does not depend on them.
    CDM::gdd(responses, q, theta = rnorm(nrow(responses)), b = numeric(nrow(q)), a = rep(1, nrow(q)))
  }
)[["elapsed"]]
cat(jsonlite::toJSON(c(list(seconds = seconds), logLikelihood = log_likelihood), auto_unbox = TRUE, digits = NA), "\n")
