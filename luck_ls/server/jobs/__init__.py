"""The worker's job for each command. The worker imports these modules, so they must not import pygls.

The server loads them too, so each imports its analysis and reports only when it runs.
"""
