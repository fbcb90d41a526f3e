# Wei and Mahmood, "Optimizing Few-Shot Learning based on Variational Autoencoders".
# Needs `--config celeba=DIR`. docs/paper-vae.md explains each choice that the paper leaves open.
experiment: paper-vae
protocol: lfw-open
scale: quick

backbone: facenet-vggface2
detector: mtcnn
public_reference: lfw

generate:
  kinds: [classical, whole, residual, boundary]
  celeba_attributes: all
  when_present: skip
  picture_side: 0

verify:
  threshold: 1.1
  top_k: 5

scales:
  quick:  # about 200 people enrolled
    protocol_share: 0.13
    train_vae: {steps: 1500, batch_size: 64, most_epochs: null}
    generate: {strengths: [0.5, 1.0]}
    triplet: {people_per_batch: 8}
    paper_vae: {triplet_steps: 40}
  full:
    align: {unlabelled_photos: 500000}
    train_vae:
      steps: 50000
      most_epochs: null
      batch_size: 128
      learning_rate: 0.0002
      anneal: false
      perceptual_side: 160
      pixel_weight: 0
    generate: {strengths: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]}
    paper_vae: {triplet_steps: 1000}
