"""Folders and cameras, behind one small interface, each reporting its health."""
