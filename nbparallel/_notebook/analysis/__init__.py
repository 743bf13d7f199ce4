"""What a cell will read and write, foreseen from its syntax and the values that it names."""
