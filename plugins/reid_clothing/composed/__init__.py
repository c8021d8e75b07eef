"""Descriptors made of four parts: normalisation × body model × features × matcher."""
