"""Reading files as people save them: every cell as text first, and then each column's type."""
