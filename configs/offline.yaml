# For where no weights can be downloaded: a ResNet-10 trained on the reference people.
# It shows the workflow, and is far less accurate.
backbone: resnet10
