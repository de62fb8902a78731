"""The one home of the rules about slots: which are owed, which runs next, and what became of each.

`ledger` holds one job's entries while a transaction works on them. The other modules are rules that change a ledger
or read one, and whoever calls them decides whether it is saved. So `plan` and the reports see what a runner would do.
"""
