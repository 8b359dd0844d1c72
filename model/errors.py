"""What reaches users as a plain message."""


class LifebeltError(Exception):
    """Something the user can put right. The message names the place and the fix."""


class LifebeltWarning(UserWarning):
    """Something that may make a result wrong. A command would print it as a warning."""


class OptionError(LifebeltError):
    """An option that breaks its rule. A terminal shows it as wrong usage, and HTTP as a 422."""

    def __init__(self, option: str, rule: str) -> None:
        super().__init__(option, rule)
        self.option = option
        self.rule = rule

    def __str__(self) -> str:
        return f"{self.option} {self.rule}"
