"""What every room needs: storage, atomic writes, text, names, seeds, compiling, pools and errors."""
