"""The study of Xu & Guo (2021): its settings, training, figures and verdicts."""
