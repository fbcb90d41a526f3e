"""Wei and Mahmood: few-shot learning with a variational autoencoder."""
