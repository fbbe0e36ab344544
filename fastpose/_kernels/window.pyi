"""Has C functions only."""
