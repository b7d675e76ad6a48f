"""Plain records that every other layer shares."""

from hwprof.model.builder import ProfileBuilder, concatenate
from hwprof.model.fragments import Fragment, Fragments, Port
from hwprof.model.graph import Graph, Node
from hwprof.model.log import Log
from hwprof.model.options import Options
from hwprof.model.plan import Plan
from hwprof.model.platform import Counter, Option, Platform
from hwprof.model.profile import Layer, Note, Profile, Run, Span
from hwprof.model.scope import Kind, Scope
from hwprof.model.spans import ABSENT, Column, Spans, Statistic

__all__ = [
    "ABSENT",
    "Column",
    "Counter",
    "Fragment",
    "Fragments",
    "Graph",
    "Kind",
    "Layer",
    "Log",
    "Node",
    "Note",
    "Option",
    "Options",
    "Plan",
    "Platform",
    "Port",
    "Profile",
    "ProfileBuilder",
    "Run",
    "Scope",
    "Span",
    "Spans",
    "Statistic",
    "concatenate",
]
