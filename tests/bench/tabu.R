# Prints the seconds that bnlearn takes to read a table and search it. Then come the BIC of its graph and that graph's structural
# Hamming distance from the true one, and the same two for the arcs in a second file.
suppressMessages(library(bnlearn))
files <- commandArgs(trailingOnly = TRUE)
seconds <- system.time({
  table <- read.csv(files[1], colClasses = "factor", check.names = FALSE, na.strings = "")
  table <- table[sapply(table, nlevels) > 1]
  theirs <- tabu(table)
})[["elapsed"]]
graph_in <- function(file) {
  graph <- empty.graph(names(table))
  listed <- as.matrix(read.csv(file, header = FALSE, colClasses = "character"))
  arcs(graph) <- listed[listed[, 1] %in% names(table) & listed[, 2] %in% names(table), ]
  graph
}
truth <- bn.net(read.bif(files[3]))
truth <- subgraph(truth, names(table))
figures <- sapply(list(theirs, graph_in(files[2])), function(graph) c(score(graph, table), shd(graph, truth)))
cat(seconds, sprintf("%.2f", figures))
