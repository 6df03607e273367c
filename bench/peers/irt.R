# Rscript irt.R PEER MODEL DIRECTORY [eap|warm]
# Times a peer on the files that `itemwise simulate` wrote to DIRECTORY. Start-up and reading are not counted.
# With `warm`, the second of two fits is timed. With `eap`, mirt scores on rough parameters instead: the cost does not depend on them.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
model <- arguments[2]
items <- read.csv(file.path(arguments[3], "items.csv"), colClasses = "character")
responses <- data.table::fread(file.path(arguments[3], "responses.csv"), data.table = FALSE, na.strings = c("", "NA"))[items$item]

if (model == "nominal") {
  # mirt fixes the first and last categories' slopes, and stalls unless options go from weakest to strongest.
  ability <- rowMeans(sweep(as.matrix(responses), 2, items$key, "=="), na.rm = TRUE)
  for (j in seq_along(responses)) {
    options <- strsplit(items$options[j], "|", fixed = TRUE)[[1]]
    strength <- tapply(ability, factor(responses[[j]], options), mean)
    responses[[j]] <- match(responses[[j]], options[order(strength)]) - 1L
  }
}

# Each fit returns a function that gives the log-likelihood of its estimates. That is not timed, and OpenMx's and TAM's
# use a finer grid than their fits, whose quadrature error can favour either program.
fit_openmx <- function() {
  top <- max(responses, na.rm = TRUE)
  data <- as.data.frame(lapply(responses, mxFactor, levels = 0:top))
  # Each model's item, starting values, and fixed rows. The nominal model's slopes are in rpf's trend basis.
  item <- switch(model,
    graded = list(spec = rpf.grm(outcomes = top + 1), start = c(1.2, (top + 1) / 2 - 1:top), fixed = NULL),
    `3pl` = list(spec = rpf.drm(), start = c(1.2, 0, qlogis(0.2), Inf), fixed = 4),
    gpcm = list(spec = rpf.nrm(outcomes = top + 1), start = c(1, 1, rep(0, 2 * top - 1)), fixed = 1 + 1:top),
    nominal = list(spec = rpf.nrm(outcomes = top + 1), start = c(1, 1, rep(0, 2 * top - 1)), fixed = 1))
  rows <- seq_along(item$start)
  parameters <- mxMatrix(name = "item", nrow = length(rows), ncol = ncol(data), free = !rows %in% item$fixed,
                         values = item$start, dimnames = list(paste0("parameter", rows), names(data)))
  models <- lapply(data, function(column) item$spec)
  plan <- mxComputeEM("expectation", "scores", mxComputeNewtonRaphson())
  fitted <- mxRun(silent = TRUE, mxModel("test", parameters, mxData(data, "raw"), mxFitFunctionML(), plan,
                                         mxExpectationBA81(models, qpoints = 61, qwidth = 6)))
  function() {
    exact <- mxModel("exact", fitted$item, mxData(data, "raw"), mxFitFunctionML(), mxComputeOnce("fitfunction", "fit"),
                     mxExpectationBA81(models, qpoints = 201, qwidth = 7))
    mxRun(exact, silent = TRUE)$output$fit / -2
  }
}

fit_mirt <- function() {
  fitted <- switch(model,
    pcm = mirt(responses, 1, "Rasch", verbose = FALSE),
    `3pl` = mirt(responses, 1, "3PL", verbose = FALSE),
    mirt(responses, 1, model, verbose = FALSE))
  function() extract.mirt(fitted, "logLik")
}

fit_tam <- function() {
  fitted <- switch(model,
    pcm = tam.mml(responses, verbose = FALSE),
    gpcm = tam.mml.2pl(responses, irtmodel = "GPCM", verbose = FALSE))
  function() {
    nodes <- seq(-7, 7, length.out = 141) * sqrt(fitted$variance[1])
    likelihoods <- matrix(0, nrow(responses), length(nodes))
    for (j in seq_along(responses)) {
      logits <- outer(fitted$B[j, , 1], nodes) + fitted$AXsi[j, ]
      terms <- sweep(logits, 2, log(colSums(exp(logits), na.rm = TRUE)))[responses[[j]] + 1, ]
      likelihoods <- likelihoods + replace(terms, is.na(terms), 0)
    }
    sum(log(exp(likelihoods) %*% proportions(dnorm(nodes, fitted$beta[1], sqrt(fitted$variance[1])))))
  }
}

suppressMessages(switch(peer, openmx = { library(OpenMx); library(rpf) }, mirt = library(mirt), tam = library(TAM)))
work <- switch(peer, openmx = fit_openmx, mirt = fit_mirt, tam = fit_tam)
if ("warm" %in% arguments) invisible(suppressMessages(work()))
if ("eap" %in% arguments) {
  rough <- suppressMessages(mirt(responses, 1, model, verbose = FALSE, TOL = NaN))
  work <- function() { fscores(rough, method = "EAP", full.scores.SE = TRUE); function() NA }
}
seconds <- system.time(get_log_likelihood <- suppressMessages(work()))[["elapsed"]]
result <- get_log_likelihood()
cat(sprintf('\n{"seconds": %.3f, "logLikelihood": %s}\n', seconds, if (is.na(result)) "null" else sprintf("%.4f", result)))
