"""Ascend NPU instruction words and kernels."""
