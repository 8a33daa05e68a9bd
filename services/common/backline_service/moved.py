"""The table of released modules and names that now live elsewhere. `redirects` serves it.

A row is `"module": "module"` or `"module:Name": "module:Name"`, the released path first and
today's second. A package's row covers every module under it that has no row of its own.
"""

MOVED: dict[str, str] = {
    # Audio
    # Music
    # The DAW
    # The console
    # Stems
    # The show
    # The corpus
    # MainStage
    # The gateway and the command
}
