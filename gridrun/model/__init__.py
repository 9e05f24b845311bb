"""One configuration refitted on all samples: a gene panel, and a model for new samples."""

from gridrun.model.fitting import fit_panel
from gridrun.model.model import Model
from gridrun.model.prediction import predict

__all__ = ["Model", "fit_panel", "predict"]
