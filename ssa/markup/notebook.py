"""Results as a notebook shows them: with no script, so that they survive saving and sharing."""

from ssa.markup.rendering import environment


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)
