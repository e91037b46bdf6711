"""Rewrites the types that an older scikit-learn or NumPy names in a file to those that are installed."""

from typing import Any

_MODULES = {"_loss": "sklearn._loss._loss", "numpy.core._multiarray_umath": "numpy._core._multiarray_umath"}


def rename(node: dict[str, Any]) -> bool:
    """Changes a node of a skops schema in place, and says whether it did. The audit judges the result."""
    module, name = str(node.get("__module__")), node.get("__class__")
    if module in _MODULES:
        node["__module__"] = _MODULES[module]
    elif (module, name) == ("sklearn.linear_model._sgd_fast", "Log"):
        node.update(__module__="sklearn._loss._loss", __class__="CyHalfBinomialLoss")
    elif (module, name) == ("sklearn.compose._column_transformer", "_RemainderColsList"):
        match node:
            case {"content": {"content": {"data": {"__loader__": "ListNode", "content": columns}}}}:
                node.update(__module__="builtins", __class__="list", __loader__="ListNode", content=columns)
    else:
        return False
    return True
