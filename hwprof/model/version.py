"""The release of hwprof, as stored in profiles and logs."""

__version__ = "0.1.0"
