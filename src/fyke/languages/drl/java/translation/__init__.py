"""From the syntax tree of expressions and statements to Python source.

Of a rule file's text only literals enter that source, escaped, and the names of declared fields,
made into plain identifiers. Variables are numbered, and all else is bound as a constant.
"""

# Each module registers its translations, and no other one needs this one's names.
from fyke.languages.drl.java.translation import creation as creation
