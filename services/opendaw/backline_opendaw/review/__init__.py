"""Reviews a project's mix, and says how to mend it.

`stems` measures renders. `mixdown` places them in the song. `balance`, `masking`, `faults` and
`first_mix` each give findings, and `reviewing` gathers those. None of it knows the engine.
"""
