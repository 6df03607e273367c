# One chain of Stan on select-all items that share their options and have no blanks. Prints its CPU seconds, without
# compiling, and the item parameters' least bulk ESS. CMDSTAN names CmdStan's directory.
# Usage: Rscript stan.R MODEL.stan RESPONSES.csv ITEMS.csv DRAWS
args <- commandArgs(trailingOnly = TRUE)
items <- read.csv(args[3], colClasses = "character")
cells <- read.csv(args[2], colClasses = "character", check.names = FALSE)[items$item]
options <- strsplit(items$options[1], "|", fixed = TRUE)[[1]]
bits <- 2^(seq_along(options) - 1)
marks <- outer(seq_len(sum(bits)), bits, function(response, bit) response %/% bit %% 2)
chosen <- t(sapply(cells, function(column) sapply(strsplit(column, ""), function(marked) sum(bits[options %in% marked]))))

path <- function(name) file.path(tempdir(), name)
jsonlite::write_json(
  list(examinees = nrow(cells), items = nrow(items), options = length(options), responses = nrow(marks), marks = marks, chosen = chosen),
  path("data.json"), auto_unbox = TRUE
)
run <- function(program, ...) stopifnot(system2(program, c(...), stdout = FALSE) == 0)
stopifnot(file.copy(args[1], path("model.stan")))
run("make", "-C", shQuote(Sys.getenv("CMDSTAN")), path("model"))

# Starts near 0 may mirror the scale, which changes no ESS within a chain.
time <- system.time(run(
  path("model"), "sample", paste0(c("num_warmup=", "num_samples="), args[4]), "random seed=1",
  paste0("data file=", path("data.json")), paste0("output file=", path("draws.csv"))
))
draws <- read.csv(path("draws.csv"), comment.char = "#")
ess <- min(sapply(draws[grep("^[ad]\\.", names(draws))], posterior::ess_bulk))
cat(jsonlite::toJSON(list(seconds = time[["user.child"]] + time[["sys.child"]], ess = ess), auto_unbox = TRUE), "\n")
