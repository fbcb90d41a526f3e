# Sarma and Ganesh, "Low-Shot Learning for Face Recognition", on LFW or on `--config photos=DIR`.
# docs/paper-lowshot.md explains each choice that the paper leaves open.
experiment: paper-lowshot
scale: quick

backbone: facenet-vggface2  # for the pretrained arm
detector: mtcnn

verify:
  threshold: 1.1

generate:
  measured_attributes: [Head_Turn, Mouth_Width, Light_Direction, Exposure]

scales:
  quick:
    # Two hundred small jobs finish sooner side by side, a core each, than one at a time.
    device: cpu
    threads: 1
    train_backbone: {epochs: 80, most_steps: 1000, batch_size: 32}
    train_vae: {steps: 800, batch_size: 64}
  full:
    train_backbone: {epochs: 200, batch_size: 32}
    train_vae: {steps: 2500, batch_size: 64, most_epochs: null}
    paper_lowshot:
      splits: 10
      validation_splits: 3
      training: {side: 300}
      classifier_steps: 3000
      candidate_side: null
