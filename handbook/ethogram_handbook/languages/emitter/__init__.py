"""The one emitter that every lowered language writes its facts through.

`core.py` keeps the place of the walk, and records symbols, names and uses. The functions of `code.py` build the trees
and statements whose meaning is the same in every language. The rest work out what those imply.
"""
