"""Options that are whole numbers."""

from typing import Any

from marshmallow import fields
from marshmallow.validate import Range


class _WholeField(fields.Integer):
    """Marshmallow would cut 2.5 to 2, or if strict refuse the text of a query string."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():
            raise self.make_error("invalid")
        return super()._deserialize(value, *args, **kwargs)


def whole(description: str, least: int, most: int, **more: Any) -> fields.Integer:
    return _WholeField(validate=Range(least, most), metadata={"description": description}, **more)
