"""Rewrites a skops schema into types that are installed and allowed. The audit judges the result."""

from typing import Any

from core.errors import InvalidError

_MODULES = {"_loss": "sklearn._loss._loss", "numpy.core._multiarray_umath": "numpy._core._multiarray_umath"}
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
_NONE = {"__module__": "builtins", "__class__": "str", "__loader__": "JsonNode", "content": "null"}


def rewrite(node: dict[str, Any]) -> bool:
    """Change one node in place, and say whether it changed."""
    module, name = str(node.get("__module__")), node.get("__class__")
    if module in _MODULES:
        node["__module__"] = _MODULES[module]
    elif (module, name) == ("sklearn.linear_model._sgd_fast", "Log"):
        node.update(__module__="sklearn._loss._loss", __class__="CyHalfBinomialLoss")
    elif (module, name) == ("sklearn.compose._column_transformer", "_RemainderColsList"):
        match node:
            case {"content": {"content": {"data": {"__loader__": "ListNode", "content": columns}}}}:
                node.update(__module__="builtins", __class__="list", __loader__="ListNode", content=columns)
    elif module.startswith("sklearn.model_selection.") and name in _SEARCHES:
        node.update(_best_estimator(node))
    elif _is_input_check(node):
        node.update(_NONE)
    else:
        return False
    return True


def _best_estimator(search: dict[str, Any]) -> dict[str, Any]:
    """All that a search predicts with. Its scorers, candidates and distributions are never constructed."""
    match search:
        case {"content": {"content": {"best_estimator_": dict(best)}}}:
            return best
    raise InvalidError(f"This {search['__class__']} has no best estimator. Fit it with `refit` on.")


def _is_input_check(node: dict[str, Any]) -> bool:
    """Whether this is how histogram boosting passes on the numbers beside its native categories.

    The arguments differ between releases, and `structure` makes the same check.
    """
    match node:
        case {"__loader__": "PartialNode", "content": {"func": {"__class__": "check_array"}}}:
            return True
    return False
