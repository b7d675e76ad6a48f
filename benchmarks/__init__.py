"""hwprof's cost, beside Deeploy's profiler and beside json.load. docs/overhead.md has the method."""
