# For where FaceNet cannot be downloaded: a ResNet-10 trained on the reference people.
# It shows the workflow, and is far less accurate.
backbone: resnet10
