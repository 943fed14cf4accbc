package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	width, height  = 128, 96 // pixels
	rate, frames   = 30, 450
	radius, ground = 6, 88 // pixels
	metresPerPixel = 0.025
)

// writeBall films a ball in a box for 15 s. It falls at 9.81 m/s², and keeps 0.98 of its speed at each bounce.
func writeBall(dir string) error {
	const parts, gravity, restitution = 1000, 9.81 / metresPerPixel, 0.98
	random := rand.New(rand.NewPCG(1, 0))
	var film []byte
	x, y, vx, vy := 20.0, 12.0, 55.0, 0.0
	for range frames {
		film = appendFrame(film, x, y, random)
		for range parts {
			const h = 1.0 / rate / parts
			x, y, vy = x+h*vx, y+h*(vy+h/2*gravity), vy+h*gravity
			if x < radius && vx < 0 || x > width-radius && vx > 0 {
				vx *= -restitution
			}
			if y > ground-radius && vy > 0 {
				vy *= -restitution
			}
		}
	}
	ffmpeg := exec.Command("ffmpeg", "-v", "error", "-y",
		"-f", "rawvideo", "-pix_fmt", "rgb24", "-s", fmt.Sprintf("%dx%d", width, height), "-r", fmt.Sprint(rate), "-i", "-",
		"-pix_fmt", "yuv420p", "-b:v", "1M", "-threads", "1", "file:"+filepath.Join(dir, "ball.mp4"))
	ffmpeg.Stdin, ffmpeg.Stderr = bytes.NewReader(film), os.Stderr
	return ffmpeg.Run()
}

// appendFrame draws the ball at (x, y) before a tiled wall, with a camera's noise, as rows of RGB.
func appendFrame(film []byte, x, y float64, random *rand.Rand) []byte {
	ball := [3]float64{215, 60, 40}
	for row := range height {
		for column := range width {
			behind := [3]float64{205, 215, 220}
			switch {
			case row >= ground:
				behind = [3]float64{120, 90, 60}
			case row%16 == 7 || column%16 == 7:
				behind = [3]float64{165, 175, 185}
			}
			distance := math.Hypot(float64(column)+0.5-x, float64(row)+0.5-y)
			cover := min(max(radius+0.5-distance, 0), 1)
			noise := 1.5 * random.NormFloat64()
			for c := range 3 {
				film = append(film, byte(math.Round(behind[c]+cover*(ball[c]-behind[c])+noise)))
			}
		}
	}
	return film
}
