"""The host side: it plans a study, launches its episodes and reports the result."""

__version__ = "0.2.0"
