# Writes the .RData files beside it: made-up values, in the shapes of the catalogue's sources.
values <- matrix(c(1:11, NA) / 4, 4, 3, dimnames = list(paste0("s", 1:4), c("a", "b", "a")))
labels <- factor(c("DM", "NODM", "NODM", "DM"))

study <- list(x = values, y = labels)
save(study, file = "matrix.RData", compress = "xz")
study <- list(x = data.frame(values), y = labels)
save(study, file = "frame.RData", compress = "bzip2")

setClass("Versions", contains = "list")
setClass("AnnotatedDataFrame", representation(data = "data.frame", varMetadata = "data.frame"))
setClass("ExpressionSet", representation(
  assayData = "environment", phenoData = "AnnotatedDataFrame", featureData = "AnnotatedDataFrame",
  annotation = "character", .__classVersion__ = "Versions"
))
assay <- new.env(parent = baseenv())
assay$exprs <- t(values)
lockEnvironment(assay, bindings = TRUE)
study <- new("ExpressionSet",
  assayData = assay,
  phenoData = new("AnnotatedDataFrame", data = data.frame(class = labels, row.names = rownames(values))),
  .__classVersion__ = new("Versions", list(c(2L, 7L, 0L)))
)
save(study, file = "eset.RData")

study@assayData <- list2env(list(exprs = t(values)), new.env(hash = FALSE, parent = baseenv()))
save(study, file = "unhashed.RData")
