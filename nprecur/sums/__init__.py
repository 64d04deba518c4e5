"""Kernel sums and the local fits made from them, on arrays. All compiled code is here."""
