"""Faults that the user can mend. The command line prints them and exits with status 2."""


class FxbssError(Exception):
    """The message names the cause and, where there is one, the cure."""


class DesignError(FxbssError, ValueError):
    """A design that is malformed or cannot be built."""


class InputError(FxbssError, ValueError):
    """A recording, an argument or an output path that cannot be used."""


class DivergenceError(FxbssError, ArithmeticError):
    """A float model ran away. Fixed point saturates instead."""


class ToolError(FxbssError):
    """An outside tool is missing or failed."""
