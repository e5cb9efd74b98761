"""Tests for the renderer that draws the manual's screenshots."""

import pyte

from tests.support.picture import CELL_HEIGHT, CELL_WIDTH, render_screen_image


def test_render_screen_image_paints_half_block_in_its_two_colors():
    screen = pyte.Screen(1, 1)
    pyte.Stream(screen).feed("\x1b[38;2;255;0;0;48;2;0;0;255m▀")
    image = render_screen_image(screen)
    assert image.size == (CELL_WIDTH, CELL_HEIGHT)
    assert image.getpixel((0, 0)) == (255, 0, 0)
    assert image.getpixel((0, CELL_HEIGHT - 1)) == (0, 0, 255)
