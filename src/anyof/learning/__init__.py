"""The likelihood of answers, the models that turn features into logits, and how they are trained."""
