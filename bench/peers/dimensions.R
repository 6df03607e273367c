# Rscript dimensions.R WORK DIRECTORY
# Times a peer's 2PL fit on the files that the suite `dimensions` wrote to DIRECTORY. Start-up and reading are not counted.
arguments <- commandArgs(trailingOnly = TRUE)
items <- read.csv(file.path(arguments[2], "items.csv"), colClasses = "character")
table <- data.table::fread(file.path(arguments[2], "responses.csv"), data.table = FALSE, na.strings = "")
responses <- table[items$item]
suppressMessages(if (arguments[1] == "tam-populations") library(TAM) else { library(OpenMx); library(rpf) })

convert_to_factors <- function(scores) as.data.frame(lapply(scores, mxFactor, levels = 0:1))

# The latent moments are fitted to the E-step's, as in OpenMx's own examples of multiple groups.
create_latent_model <- function(name, source, factors, free_means, free_covariance, covariance) {
  mxModel(name,
    mxMatrix(name = "mean", nrow = 1, ncol = length(factors), free = free_means, values = 0, dimnames = list(NULL, factors)),
    mxMatrix("Symm", name = "cov", nrow = length(factors), free = free_covariance, values = covariance, dimnames = list(factors, factors)),
    mxDataDynamic("cov", expectation = paste0(source, ".expectation")),
    mxExpectationNormal(covariance = "cov", means = "mean"), mxFitFunctionML())
}

create_item_model <- function(name, data, parameters, latent, node_count, width) {
  models <- lapply(data, function(column) rpf.grm(factors = nrow(parameters$values) - 1))
  moments <- if (is.null(latent)) list() else list(mean = paste0(latent, ".mean"), cov = paste0(latent, ".cov"))
  mxModel(name, parameters, mxData(data, "raw"), mxFitFunctionML(),
          do.call(mxExpectationBA81, c(list(models, qpoints = node_count, qwidth = width), moments)))
}

run_openmx <- function(item_models, latent_models) {
  item_names <- sapply(item_models, function(model) model$name)
  latent_names <- sapply(latent_models, function(model) model$name)
  plan <- mxComputeEM(paste0(item_names, ".expectation"), "scores", mxComputeSequence(list(
    mxComputeNewtonRaphson(paste0(item_names, ".item"), fitfunction = "items.fitfunction"),
    mxComputeGradientDescent(c(paste0(latent_names, ".mean"), paste0(latent_names, ".cov")), fitfunction = "latents.fitfunction"))))
  mxRun(silent = TRUE, mxModel("test",
    mxModel("items", item_models, mxFitFunctionMultigroup(item_names)),
    mxModel("latents", latent_models, mxFitFunctionMultigroup(latent_names)),
    mxFitFunctionMultigroup(item_names), plan))
}

fit_openmx_domains <- function() {
  domains <- unique(items$domain)
  loads <- outer(domains, items$domain, "==")
  parameters <- mxMatrix(name = "item", nrow = length(domains) + 1, ncol = nrow(items), free = rbind(loads, TRUE),
                         values = rbind(1.2 * loads, 0), dimnames = list(c(domains, "intercept"), items$item))
  identity <- diag(length(domains))
  fitted <- run_openmx(list(create_item_model("all", convert_to_factors(responses), parameters, "latent", 21, 5)),
                       list(create_latent_model("latent", "all", domains, FALSE, identity == 0, 0.5 + identity / 2)))
  values <- fitted$items$all$item$values
  covariance <- fitted$latents$latent$cov$values
  list(slopes = unname(colSums(values[domains, ])), intercepts = unname(values["intercept", ]),
       correlations = covariance[upper.tri(covariance)])
}

fit_openmx_populations <- function() {
  forms <- unique(table$form)
  latent_names <- c(list(NULL), as.list(paste0("latent", forms[-1])))
  item_models <- lapply(seq_along(forms), function(g) {
    scores <- responses[table$form == forms[g], ]
    scores <- scores[colSums(!is.na(scores)) > 0]
    parameters <- mxMatrix(name = "item", nrow = 2, ncol = ncol(scores), free = TRUE, values = c(1.2, 0),
                           labels = outer(c("a_", "d_"), names(scores), paste0), dimnames = list(c("ability", "intercept"), names(scores)))
    create_item_model(forms[g], convert_to_factors(scores), parameters, latent_names[[g]], 61, 8)
  })
  latent_models <- lapply(forms[-1], function(form) create_latent_model(paste0("latent", form), form, "ability", TRUE, TRUE, 1))
  list(logLikelihood = run_openmx(item_models, latent_models)$output$fit / -2)
}

fit_tam_populations <- function() {
  fitted <- tam.mml.2pl(responses, group = match(table$form, unique(table$form)), control = list(maxiter = 400), verbose = FALSE)
  list(logLikelihood = fitted$deviance / -2)
}

work <- switch(arguments[1], `openmx-domains` = fit_openmx_domains, `openmx-populations` = fit_openmx_populations,
               `tam-populations` = fit_tam_populations)
seconds <- system.time(result <- suppressMessages(work()))[["elapsed"]]
cat("\n", jsonlite::toJSON(c(list(seconds = seconds), result), auto_unbox = TRUE, digits = 8), "\n", sep = "")
