"""Exact geometry kernels for NumPy arrays and PyTorch tensors, on the CPU or with CUDA."""

from sgpc import _kernels
from sgpc.kernels.boxes import Boxes, Patches, extract_patches, fit_boxes
from sgpc.kernels.neighbours import chamfer, knn, nearest

__all__ = ["Boxes", "Patches", "chamfer", "cuda_available", "extract_patches", "fit_boxes", "knn", "nearest"]


def cuda_available() -> bool:
    """Whether sgpc was built with CUDA and this machine has a GPU with a driver."""
    return _kernels.cuda_available()
