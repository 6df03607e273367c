# Rscript regression.R RESPONSES
# Times TAM's 2PL with a latent regression on the columns x1, x2…, and 10 plausible values. Reading is not counted.
suppressMessages(library(TAM))
data <- data.table::fread(commandArgs(trailingOnly = TRUE)[1], data.table = FALSE)
covariates <- as.matrix(data[grep("^x", names(data))])
responses <- data[grep("^q", names(data))]
seconds <- system.time({
  fit <- tam.mml.2pl(responses, Y = covariates, verbose = FALSE)
  tam.pv(fit, nplausible = 10, verbose = FALSE)
})[["elapsed"]]
total_sd <- sqrt(fit$variance[1] + var(c(covariates %*% fit$beta[-1])))
cat("\n", jsonlite::toJSON(list(seconds = seconds, coefficients = fit$beta[-1] / total_sd), auto_unbox = TRUE, digits = 6), "\n")
