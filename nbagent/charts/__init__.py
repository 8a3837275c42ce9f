"""Charts. The engine reduces a table to what can be seen, and Matplotlib draws that."""
