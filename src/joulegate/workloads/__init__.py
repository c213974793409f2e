"""The kinds of cell, a file each, and the probes that sample them.

A kind is a module in the entry points `joulegate.cells`, with these functions:

- `plan(project, ...)` gives a `Plan`, and is the method of that name on `bench`;
- `cases(project)`, if there, gives the arguments for a test's parameter of that name;
- `obstacle(project, **case)`, if there, says why a case cannot exist.
"""
