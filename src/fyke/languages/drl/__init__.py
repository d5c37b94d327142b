"""Drools' rule language. `syntax` parses it, `java` translates its expressions and statements, the
modules here lower its rules to productions, and `flat` makes plain rules of those that it can.
"""
