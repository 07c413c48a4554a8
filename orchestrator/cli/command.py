"""A command that refuses a repeated option, of which the parser would silently keep the last."""

from typing import Any

from typer.core import TyperCommand

from routekit.errors import InputError


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise InputError(
                    f"{option.opts[0]} is given {given.count(option)} times, and takes one value; keep one"
                )
        return super().parse_args(ctx, args)
