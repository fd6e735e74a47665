"""COCO files written from a few words, and a photo's boxes read back as words."""

import json


def write_coco(path, photos, categories):
    """`photos` gives the boxes by file name, each as (category, bbox) or, for a crowd, (category, bbox, 1)."""
    document = {
        "images": [{"id": id, "file_name": name} for id, name in enumerate(photos)],
        "categories": [{"id": id, "name": name} for id, name in enumerate(categories)],
        "annotations": [
            {"image_id": id, "category_id": categories.index(name), "bbox": bbox, "iscrowd": bool(crowd)}
            for id, boxes in enumerate(photos.values())
            for name, bbox, *crowd in boxes
        ],
    }
    path.write_text(json.dumps(document))
    return path


def boxes_in(kb, photo_id):
    """The verdict on each (concept's name, box), without the labels of the whole photo."""
    names = {concept.id: concept.name for concept in kb.concepts()}
    instances = kb.graph.instances.select("photo_id = ?", photo_id)
    return {(names[i.concept_id], i.box): i.verdict for i in instances if i.box}


def id_of(kb, photo_id, name):
    """Of the concept's one standing instance in the photo."""
    [id] = (instance.id for instance in kb.instances(name) if instance.photo_id == photo_id)
    return id


def complete(kb):
    """The names of the concepts, by the name of each photo that is complete for some."""
    names = {photo.name: {concept.name for concept in kb.boxes.complete_for(photo)} for photo in kb.graph.photos.all()}
    return {photo: concepts for photo, concepts in names.items() if concepts}
