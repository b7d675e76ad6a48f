"""A target whose probes are labels, so that a test can read their places off the generated code."""

import hwprof


@hwprof.hookimpl
def hwprof_platforms():
    return [hwprof.Platform("labels", deeploy_platforms=["DeploymentPlatform"])]


@hwprof.hookimpl
def hwprof_scope_begin(scope):
    return hwprof.Fragment(f"BEGIN({scope.id}, {scope.kind.value});")


@hwprof.hookimpl
def hwprof_scope_end(scope):
    return hwprof.Fragment(f"END({scope.id}, {scope.kind.value});")


@hwprof.hookimpl
def hwprof_artifacts():
    return {"hwprof.h": "RECORDER"}
